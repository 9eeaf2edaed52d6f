import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest

import tercet
from tercet.features import networks
from tests.requirements import require_model

# Importing PyTorch takes seconds.
pytestmark = pytest.mark.slow

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "cat", "dog", "cafe"]


@pytest.fixture
def small_model(tmp_path):
    """A network with random weights, which knows three words and has room for 12 tokens."""
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(WORDS), max_position_embeddings=12, **sizes)
    transformers.set_seed(0)
    transformers.BertModel(config).save_pretrained(tmp_path)
    transformers.BertTokenizer({word: number for number, word in enumerate(WORDS)}).save_pretrained(tmp_path)
    return tmp_path


def embed(model, *texts):
    return np.array(list(networks.embed_texts(str(model), texts)))


@pytest.mark.parametrize(("own", "n_words"), [(None, 10), ({"max_seq_length": 6}, 4)])
def test_a_text_is_read_as_far_as_the_models_own_settings_say(small_model, own, n_words):
    if own:
        (small_model / "sentence_bert_config.json").write_text(json.dumps(own))
    plain, beyond, within = embed(small_model, *("cat " * n + "dog " * 20 for n in (30, n_words, n_words - 1)))
    assert np.array_equal(plain, beyond)
    assert not np.array_equal(plain, within)


def test_texts_that_are_mostly_unknown_are_named_before_any_is_computed(small_model):
    texts = ["cat", "cat dog 猫", "Cafe\N{COMBINING ACUTE ACCENT}", "狗", "dog สุนัขตัวใหญ่", "\ue000"]
    with pytest.raises(tercet.Refusal, match=r"in 3 texts, .*: “狗”, “dog สุนัขตัวใหญ่” and “\ue000”\."):
        next(iter(networks.embed_texts(str(small_model), texts)))


def test_the_default_model_knows_other_scripts():
    require_model(networks.TEXT_MODEL)
    english, others = np.split(embed(networks.TEXT_MODEL, "cat", "dog", "猫", "狗", "แมว", "สุนัข", "🐱", "🐶"), [2])
    assert (others[:4] @ english.T).argmax(axis=1).tolist() == [0, 1, 0, 1]
    assert len(np.unique(others, axis=0)) == len(others)


def test_a_model_that_was_downloaded_is_not_asked_for_again():
    for name in networks.REVISIONS:
        require_model(name)
    script = "from tercet.features.networks import *; ImageNetwork(IMAGE_MODEL); list(embed_texts(TEXT_MODEL, ['cat']))"
    subprocess.run([sys.executable, "-c", script], check=True)
    asked = []

    class BrokenHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), BrokenHub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        ended = subprocess.run([sys.executable, "-c", script], env=settings)
        hub.shutdown()
    assert ended.returncode == 0
    # The hub's client also has a request of its own, which it gives up after a few seconds.
    assert not [path for path in asked if any(name in path for name in networks.REVISIONS)]
