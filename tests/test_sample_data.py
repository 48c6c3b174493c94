import subprocess
import sys
from pathlib import Path

import pandas as pd
from support import SAMPLES


def test_script_makes_the_sample_data():
    subprocess.run([sys.executable, SAMPLES / "generate.py", "."], check=True)
    for split in ("train", "test"):
        assert Path(f"{split}.csv").read_text() == (SAMPLES / f"{split}.csv").read_text()
        made, kept = (pd.read_parquet(folder / f"{split}.parquet") for folder in (Path(), SAMPLES))
        pd.testing.assert_frame_equal(made, kept)
