import pytest
from program import has_gpu, simulate


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["cpu", "cuda"], ids=["on_cpu", "on_cuda"])
def sim(request):
    """simulate(), once on each device."""
    if request.param == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    return lambda *arguments: simulate(*arguments, device=request.param)
