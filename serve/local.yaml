# For a Ray that is already running on this machine: serve deploy serve/local.yaml
# Serve listens on every interface unless the host is named. Beyond loopback, set MEAN_RAY_TOKEN.
http_options:
  host: 127.0.0.1
  port: 8000
applications:
  - name: mean-ray
    route_prefix: /
    import_path: mean_ray.serving.app:build
    args:
      model: models:/news@champion
      min_replicas: 1
      max_replicas: 4
