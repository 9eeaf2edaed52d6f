"""Answers as a pandas DataFrame."""

import numpy as np
import pandas as pd

from tercet.answers import Answers


def convert_to_frame(answers: Answers) -> pd.DataFrame:
    return pd.DataFrame(answers.items[answers.rows], columns=np.array(answers.task.roles))
