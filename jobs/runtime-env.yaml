# From the repository's root: ray job submit --runtime-env jobs/runtime-env.yaml -- python jobs/...
# All that git does not ignore travels with the job, up to 100 MiB.
# The libraries must be on the nodes, as in infra/Dockerfile.
working_dir: .
