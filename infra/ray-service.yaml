# Serves a registered model behind a bearer token. See docs/cluster.md.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: mean-ray
spec:
  serveConfigV2: |
    http_options:
      host: 0.0.0.0
      port: 8000
    applications:
      - name: mean-ray
        route_prefix: /
        import_path: mean_ray.serving.app:build
        args:
          model: models:/news@champion
          min_replicas: 1
          max_replicas: 4
          require_token: true
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        # Keeps the replicas off the head.
        num-cpus: "0"
      template:
        spec:
          securityContext: &not-root
            runAsNonRoot: true
          containers:
            - name: head
              image: &image mean-ray:cpu
              env: &token
                - name: MEAN_RAY_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: mean-ray-token
                      key: token
              envFrom: &settings
                - secretRef:
                    name: mean-ray-tracking
                # Only for a model that is read straight from object storage.
                - secretRef:
                    name: mean-ray-storage
                    optional: true
              resources:
                limits:
                  cpu: "2"
                  memory: 4Gi
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *not-root
            containers:
              - name: worker
                image: *image
                env: *token
                envFrom: *settings
                resources:
                  limits:
                    cpu: "2"
                    memory: 6Gi
