# One image for every role: Ray needs the same Python and Ray on all nodes.
FROM python:3.11.13-slim-bookworm

WORKDIR /opt/conjugant
COPY constraints.txt pyproject.toml README.md ./
COPY core core
COPY workers workers
COPY service service
RUN pip install --no-cache-dir --constraint constraints.txt .

RUN useradd --create-home --uid 10001 conjugant
USER 10001
WORKDIR /home/conjugant
# For processors like the builder's. Another kind compiles once more, and keeps that here too.
RUN conjugant compile
ENV PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["conjugant"]
CMD ["serve", "--host", "0.0.0.0"]
