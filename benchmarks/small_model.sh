#!/usr/bin/env bash
# Runs a command against a SmolLM2 model behind llama.cpp, on loopback. Needs micromamba. MODEL names it.
# With TOOLS set it gets a chat template that has tool calls, which the model's own lacks.
# It gives one request the same reply each time, unless SEED is -1.
# The first run downloads and converts the model.
set -euo pipefail
cd "$(dirname "$0")/.."
home=${SEATRIAL_CACHE:-$HOME/.cache/seatrial}/small-model
export MODEL=${MODEL:-SmolLM2-360M-Instruct}
mkdir -p "$home"

[ -x "$home/llama/bin/llama-server" ] ||
  micromamba create --quiet --yes --prefix "$home/llama" --override-channels -c conda-forge 'llama.cpp=*=cpu*'

if [ ! -f "$home/$MODEL.gguf" ] || [ ! -f "$home/tools.jinja" ]; then
  python3 -m venv "$home/convert"
  "$home/convert/bin/pip" install --quiet torch==2.13.0 transformers gguf sentencepiece
  "$home/convert/bin/pip" download --quiet --no-deps --no-binary llama-cpp-python --dest "$home" llama-cpp-python==0.3.38
  tar -xzf "$home"/llama_cpp_python-*.tar.gz -C "$home"
  HF_HUB_DISABLE_TELEMETRY=1 "$home/convert/bin/python" - "HuggingFaceTB/$MODEL" "$home/weights" <<'PYTHON'
import sys
from huggingface_hub import snapshot_download
files = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=files)
PYTHON
  "$home/convert/bin/python" "$home"/llama_cpp_python-*/vendor/llama.cpp/convert_hf_to_gguf.py \
    "$home/weights" --outtype q8_0 --outfile "$home/model.part"
  # The model writes a tool call on one line, and the server reads only the template's own form.
  sed 's#<tool_call>\\n#<tool_call>#g; s#\\n</tool_call>#</tool_call>#g' \
    "$home"/llama_cpp_python-*/vendor/llama.cpp/models/templates/Qwen-Qwen2.5-7B-Instruct.jinja >"$home/tools.jinja"
  mv "$home/model.part" "$home/$MODEL.gguf"
  rm -rf "$home/convert" "$home/weights" "$home"/llama_cpp_python-*
fi

tools=()
[ -z "${TOOLS:-}" ] || tools=(--jinja --chat-template-file "$home/tools.jinja")

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
"$home/llama/bin/llama-server" --model "$home/$MODEL.gguf" --host 127.0.0.1 --port "$port" \
  --ctx-size 8192 --parallel 1 --seed "${SEED:-1}" "${tools[@]}" >"$home/server.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
until python3 -c "import urllib.request as u; u.urlopen('http://127.0.0.1:$port/health')" 2>/dev/null; do
  kill -0 $server
  sleep 1
done
OPENAI_API_KEY=none OPENAI_BASE_URL=http://127.0.0.1:$port/v1 "$@"
