FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends rabbitmq-server && rm -rf /var/lib/apt/lists/* \
    && echo "loopback_users = none" > /etc/rabbitmq/rabbitmq.conf
ENV HOME=/data RABBITMQ_MNESIA_BASE=/data RABBITMQ_LOG_BASE=/data RABBITMQ_NODENAME=rabbit@localhost
ENV RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+S 1:1 +sbwt none"
CMD ["/usr/lib/rabbitmq/bin/rabbitmq-server"]
