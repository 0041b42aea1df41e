"""For `pip install`: the library and the `novelty` command. colcon uses CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

setup(
    name="novelty_ros",
    version=manifest.findtext("version"),
    description=" ".join(manifest.findtext("description").split()),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["novelty_ros", "novelty_ros.*"]),
    package_data={"novelty_ros.io.bags": ["definitions/*/*.msg"], "novelty_ros.panel": ["page/*"]},
    install_requires=[
        "fastapi>=0.115",
        "huggingface_hub>=1.3",
        "mcap>=1.2.1",
        "numpy>=1.26",
        "opencv-python-headless>=4.9",
        "paho-mqtt>=2.1",
        "pi-heif>=1",
        "pillow>=10.1",
        "pydantic>=2.9",
        "pyyaml>=6",
        "rich>=13",
        "rosbags>=0.11",
        "safetensors>=0.4.3",
        "scipy>=1.11",
        "timm>=1.0.26",
        "torch>=2.6",
        "torchvision",
        "transformers>=5",
        "typer>=0.16",
        "uvicorn>=0.35",
        "websockets>=13",
        "zstandard>=0.20",
    ],
    extras_require={
        # PyAV's wheel bundles GPL encoders, so it is not installed unasked.
        "video": ["av>=17"],
        "dev": [
            "build",
            "hypothesis",
            "import-linter",
            "mkdocs>=1.6,<2",
            "mypy",
            "playwright",
            "pycocotools",
            "pytest",
            "pytest-xdist>=3.8",
            "ruff",
            "scikit-learn",
            "scipy-stubs",
            "types-PyYAML",
        ],
        "bench": [
            "anomalib",
            "avalanche-lib",
            "matplotlib",
            "motmetrics",
            "onnxruntime",
            "onnxscript",
            "pytorch-ood",
            "trackers>=2.6",
        ],
    },
    entry_points={"console_scripts": ["novelty = novelty_ros.cli:main"]},
)
