# Sourced by ./reproduce and ./check, which set $root. PYTHON names the Python to use.
python=${PYTHON:-python3}

if [ "${OS:-}" = Windows_NT ]; then  # as in Git Bash; WSL doesn't set it
    echo "Error: Studies need Linux or macOS. On Windows, run goodie in WSL." >&2
    exit 2
fi

if ! command -v "$python" >/dev/null; then
    echo "Error: $python was not found. Install Python 3.11 to 3.13, or set PYTHON to one." >&2
    exit 2
fi

# Makes .venv from the named files of pins, if it is missing or stale.
set_up() {
    if ! "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))'; then
        echo "Error: goodie needs Python 3.11 to 3.13, and $python is $("$python" -V 2>&1)." \
            "Install one, and name it: PYTHON=python3.11 $0" >&2
        exit 2
    fi
    "$python" "$root/envs/make_venv.py" "$@"
    PATH="$root/.venv/bin:$PATH"
    # .venv comes without bytecode. With no cache, every job would compile torch anew.
    unset PYTHONDONTWRITEBYTECODE
}
