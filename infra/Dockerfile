# One image for the head, the workers and the replicas. Build it from the repository's root:
#   docker build -f infra/Dockerfile -t mean-ray:cuda .
#   docker build -f infra/Dockerfile -t mean-ray:cpu --build-arg TORCH_INDEX_URL=URL .
FROM python:3.11-slim

# On CUDA, torch compiles C through Triton. KubeRay's health probes can call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev wget \
    && rm -rf /var/lib/apt/lists/*

# Left empty, torch comes from pip's own index, whose Linux build brings CUDA with it.
# For a CPU image, give PyTorch's index of CPU builds.
ARG TORCH_INDEX_URL=""
COPY infra/constraints.txt /tmp/constraints.txt
RUN if [ -n "$TORCH_INDEX_URL" ]; then \
        pip install --no-cache-dir -c /tmp/constraints.txt --no-deps \
            --index-url "$TORCH_INDEX_URL" torch; \
    fi \
    && pip install --no-cache-dir -c /tmp/constraints.txt torch

COPY pyproject.toml README.md /tmp/source/
COPY mean_ray /tmp/source/mean_ray
RUN pip install --no-cache-dir -c /tmp/constraints.txt /tmp/source \
    && useradd --uid 1000 --user-group --create-home ray \
    && install --directory --owner ray --group ray /data

# Some clusters mount the GPU driver's libraries under /usr/local/nvidia.
# On CUDA, transformers would download kernels from the Hub.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    USE_HUB_KERNELS=NO \
    MEAN_RAY_CACHE=/home/ray/cache \
    MLFLOW_DISABLE_TELEMETRY=true \
    RAY_USAGE_STATS_ENABLED=0

USER 1000:1000
WORKDIR /home/ray
RUN mean-ray fetch default hyperpartisan leaning
COPY jobs jobs
CMD ["mean-ray", "--help"]
