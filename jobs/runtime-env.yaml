# From the repository's root: ray job submit --runtime-env jobs/runtime-env.yaml -- python jobs/...
# The code travels with the job. The libraries must be on the nodes, as in infra/Dockerfile.
working_dir: .
excludes:
  - /*
  - "!/mean_ray"
  - "!/jobs"
  - __pycache__
