"""The encoders' runtime, beside `transformers`, on little untrained encoders."""

import pickle
import threading

import pytest
import torch
import transformers

from mean_ray.errors import MeanRayError
from mean_ray.models.bert import Bert
from mean_ray.models.int8 import input_statistics
from mean_ray.models.runtime import freeze, has_onednn, read_in_groups

LENGTHS = torch.tensor([5, 3, 3, 18])
IDS = torch.randint(4, 99, (int(LENGTHS.sum()),), generator=torch.Generator().manual_seed(0))
SIZES = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": 99}


def saved(folder, kind):
    """With a head, as on the Hub, and with no bias or norm left at its neutral value."""
    inner = {"hidden_dim" if kind == "distilbert" else "intermediate_size": 192}
    config = transformers.AutoConfig.for_model(kind, **SIZES, **inner)
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return model.base_model


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta"])
def test_it_is_the_one_in_transformers_whether_training_or_frozen(kind, tmp_path):
    theirs, ours = saved(tmp_path, kind), Bert(tmp_path, rank=4)
    sequences = IDS.split(LENGTHS.tolist())
    expected = torch.cat([theirs(ids[None]).last_hidden_state[0] for ids in sequences])
    torch.testing.assert_close(ours(IDS, LENGTHS)[-1], expected, atol=1e-5, rtol=0)

    for adapter in ours.parameters():
        torch.nn.init.normal_(adapter, std=0.2)
    adapted = ours(IDS, LENGTHS)[-1]
    for on_cpu in (True, False):
        frozen = pickle.loads(pickle.dumps(ours))
        freeze(frozen, on_cpu)
        with torch.no_grad():
            states = pickle.loads(pickle.dumps(frozen))(IDS, LENGTHS)[-1]
        torch.testing.assert_close(states, adapted, atol=1e-5, rtol=0)


@pytest.mark.skipif(not has_onednn(), reason="this processor runs it in fp32")
@torch.no_grad()
def test_int8_is_close_despite_outsized_dimensions_and_ignores_other_sequences(tmp_path):
    saved(tmp_path, "roberta")
    bert = Bert(tmp_path)
    for layer in bert.layers:
        layer.attended_norm.bias[5] += 8
        layer.widen.bias[7] += 15
    with input_statistics(bert) as statistics:
        exact = bert(IDS, LENGTHS)[-1]
    freeze(bert, on_cpu=True, statistics=statistics)
    states = bert(IDS, LENGTHS)[-1]
    assert 0 < (states - exact).std() < 0.05 * (exact - exact.mean(0)).std()
    assert torch.equal(pickle.loads(pickle.dumps(bert))(IDS[:5], LENGTHS[:1])[-1], states[:5])


def test_groups_keep_within_an_article_and_leave_the_hosts_threads_alone(request):
    request.addfinalizer(lambda: torch.set_num_threads(1))
    torch.set_num_threads(2)
    lengths, later = [[90, 30, 60, 120], [], [7, 3]], []
    groups = read_in_groups(torch.nn.Module(), True, lambda own: [[*own]] * len(own), lengths)
    assert groups == [[[1, 2, 0]] * 3 + [[3]], [], [[5, 4]] * 2]
    thread = threading.Thread(target=lambda: later.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    assert later == [torch.get_num_threads()] == [2]


def test_more_layers_than_the_encoder_has_are_refused(tmp_path):
    saved(tmp_path, "roberta")
    with pytest.raises(MeanRayError, match="has 2 layers, not 3"):
        Bert(tmp_path, layers=3)
