# Trains on four GPUs, two to a pod, and registers the model. See docs/cluster.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: mean-ray-train
spec:
  entrypoint: >-
    python jobs/train.py s3://bucket/corpora/news
    --out s3://bucket/models/news --workers 4 --register news
  # A second attempt gets a new cluster, and resumes from the work folder beside --out.
  backoffLimit: 1
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 300
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        # The head runs the driver and nothing else.
        num-cpus: "0"
      template:
        spec:
          securityContext: &not-root
            runAsNonRoot: true
          containers:
            - name: head
              image: &image mean-ray:cuda
              envFrom: &settings
                - secretRef:
                    name: mean-ray-tracking
                - secretRef:
                    name: mean-ray-storage
              resources:
                limits:
                  cpu: "2"
                  memory: 8Gi
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            securityContext: *not-root
            tolerations:
              - key: nvidia.com/gpu
                operator: Exists
                effect: NoSchedule
            containers:
              - name: worker
                image: *image
                envFrom: *settings
                resources:
                  limits:
                    cpu: "8"
                    memory: 32Gi
                    nvidia.com/gpu: "2"
