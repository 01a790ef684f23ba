"""Two pretrained models through kernelgate and ONNX Runtime. Optional: it downloads them.

usage: real_models.py KERNELGATE FOLDER

Needs onnx, onnxruntime, huggingface_hub, tokenizers, timm and torch. Exits 1 unless kernelgate's
fp64 outputs agree with ONNX Runtime's to fp32 accuracy. Prints the table of docs/models.md.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

Inputs = dict[str, Any]

MINILM = "Xenova/all-MiniLM-L6-v2"
SENTENCE = "A gate that never fails guards nothing, and one that always fails is soon left open. "
FP32_AGREEMENT_DB = 100
# One value that rounds the other way moves a whole step, so quantized graphs agree less.
QUANTIZED_AGREEMENT_DB = 20
BUDGET_DB = 30


def resnet(folder: Path) -> tuple[Path, Inputs]:
    path = folder / "resnet18.onnx"
    # Waves with a natural image's spectrum, since the network barely responds to white noise.
    random = np.random.default_rng(0)
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(224), np.fft.fftfreq(224))) + 0.004
    image = np.fft.ifft2(np.fft.fft2(random.normal(size=(1, 3, 224, 224))) / frequency).real
    image = ((image - image.mean()) / image.std()).astype(np.float32)
    if not path.exists():
        model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        torch.onnx.export(
            model, (torch.from_numpy(image),), path, input_names=["image"], verbose=False
        )
    return path, {"image": image}


def minilm(folder: Path, name: str) -> tuple[Path, Inputs]:
    path = folder / f"{name.replace('model', 'minilm')}.onnx"
    if not path.exists():
        shutil.copy(hf_hub_download(MINILM, f"onnx/{name}.onnx"), path)
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_padding(length=128)
    tokens = tokenizer.encode(SENTENCE * 6)
    return path, {
        "input_ids": np.array([tokens.ids], np.int64),
        "attention_mask": np.array([tokens.attention_mask], np.int64),
        "token_type_ids": np.array([tokens.type_ids], np.int64),
    }


def runtime(path: Path, inputs: Inputs) -> tuple[Any, float]:
    """The first output, and the median milliseconds on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    times = []
    for _ in range(30):
        start = time.perf_counter()
        output = session.run(None, inputs)[0]
        times.append(time.perf_counter() - start)
    return output, 1e3 * statistics.median(times)


def kernelgate(*arguments: object) -> Any:
    line = [sys.argv[1], "model", *map(str, arguments), "--json"]
    start = time.perf_counter()
    result = json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)
    print(f"model {arguments[0]}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return result


def measure(path: Path, inputs: Inputs, is_quantized: bool) -> bool:
    options: list[object] = [path]
    for name, values in inputs.items():
        np.save(path.parent / f"{name}.npy", values)
        options += ["--input", f"{name}={path.parent / name}.npy"]
    precisions = "fp32" if is_quantized else "fp32,bf16,int8"
    dump = path.with_suffix(".outputs")
    modes = kernelgate("compare", *options, "--precision", precisions, "--dump", dump)["modes"]
    if not is_quantized:
        plan = path.with_suffix(".plan.json")
        modes += kernelgate("plan", *options, "--min-snr", BUDGET_DB, "--out", plan)["modes"]
    theirs, milliseconds = runtime(path, inputs)
    ours = np.load(dump / "fp64.output_0.npy")
    agreement = 10 * np.log10(np.sum(ours**2) / np.sum((ours - theirs) ** 2))
    print(f"| {path.stem} | ONNX Runtime | {milliseconds:.1f} | {agreement:.1f} |")
    for mode in modes:
        print(f"| | {mode['name']} | {mode['time_ns'] / 1e6:.1f} | {mode['snr_db']:.1f} |")
    return bool(agreement >= (QUANTIZED_AGREEMENT_DB if is_quantized else FP32_AGREEMENT_DB))


def main() -> int:
    if len(sys.argv) != 3:
        print(__doc__, file=sys.stderr)
        return 2
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    print("| Model | Mode | ms | dB against fp64 |\n|---|---|---|---|")
    agreed = [
        measure(*resnet(folder), is_quantized=False),
        measure(*minilm(folder, "model"), is_quantized=False),
        measure(*minilm(folder, "model_quantized"), is_quantized=True),
    ]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
