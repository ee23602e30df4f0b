# See config/README.md. `--config KEY=VALUE` overrides these.
study: demo
out: results
