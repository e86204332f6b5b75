# From the repository's root: docker build -f deploy/Dockerfile -t memoranda:0.1.0 .
FROM python:3.11-slim AS base
# Another ONNX model from Hugging Face, to be used in place of the default one.
ARG EMBEDDER=""
ENV PATH=/opt/memoranda/bin:$PATH HF_HOME=/opt/models MEMORANDA_EMBEDDER=$EMBEDDER

FROM base AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/memoranda && pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps .
# The default model is always included: an index built with it answers searches until the new one is ready.
RUN MEMORANDA_EMBEDDER= python -m memoranda_memory.index.embedding.model_files \
 && python -m memoranda_memory.index.embedding.model_files \
 && chmod -R a+rX /opt/models

FROM base
COPY --from=build /opt/memoranda /opt/memoranda
COPY --from=build /opt/models /opt/models
ENV HF_HUB_OFFLINE=1 HOME=/tmp PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["memoranda"]
CMD ["--help"]
