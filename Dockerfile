# One image for CPU and CUDA: torch's Linux wheels carry the CUDA libraries, and the host lends its
# driver. The base needs Python 3.11 to 3.13 with venv.
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE}

# For a mirror, a proxy or another build of torch. `docker history` shows their values.
ARG PIP_INDEX_URL
ARG PIP_EXTRA_INDEX_URL
ARG PIP_FIND_LINKS
ARG PIP_CERT

ENV PATH=/opt/venv/bin:$PATH
COPY envs/requirements.txt /opt/goodie/envs/
RUN python3 -m venv /opt/venv && pip install --no-cache-dir -r /opt/goodie/envs/requirements.txt

COPY . /opt/goodie
RUN pip install --no-cache-dir --no-deps /opt/goodie \
    && useradd --uid 1000 --create-home goodie \
    && chmod 1777 /home/goodie

# The home is open to all, and the name is set, because --user may bring any uid.
ENV HOME=/home/goodie USER=goodie
USER goodie
WORKDIR /home/goodie
ENTRYPOINT ["goodie"]
CMD ["reproduce"]
