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
    command: [spotlight.sh, en]
    ports:
      - 127.0.0.1:2222:80
    volumes:
      - spotlight:/opt/spotlight
    restart: unless-stopped

volumes:
  mlflow:
  spotlight:
