# MLflow and DBpedia Spotlight for one machine. Neither asks who is calling, so both stay on loopback.
name: mean-ray

services:
  mlflow:
    # The project's own image, so that the server's version is the clients'.
    build:
      context: ..
      dockerfile: infra/Dockerfile
      args:
        TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      # By default it refuses the name by which other containers know it.
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
      - --backend-store-uri=sqlite:////data/mlflow.db
      - --artifacts-destination=/data/artifacts
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - mlflow:/data
    restart: unless-stopped

  spotlight:
    # Downloads a 2 GB model on its first start, and takes a Java heap of 15 GB.
    image: dbpedia/dbpedia-spotlight
    # The image's script can no longer look the model up, but takes one that is in place.
    command:
      - sh
      - -ec
      - |
        cd /opt/spotlight
        if [ ! -d models/en ]; then
          rm -rf draft && mkdir -p draft models
          curl --fail --location --output draft/en.tar.gz "$$MODEL_URL"
          tar -xzf draft/en.tar.gz -C draft
          mv draft/en models/ && rm -rf draft
        fi
        exec spotlight.sh en
    environment:
      MODEL_URL: https://databus.dbpedia.org/dbpedia/spotlight/spotlight-model/2022.03.01/spotlight-model_lang=en.tar.gz
    ports:
      - 127.0.0.1:2222:80
    volumes:
      - spotlight:/opt/spotlight
    restart: unless-stopped

volumes:
  mlflow:
  spotlight:
