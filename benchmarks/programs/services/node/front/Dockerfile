FROM node:22-slim
WORKDIR /app
COPY *.js ./
USER node
