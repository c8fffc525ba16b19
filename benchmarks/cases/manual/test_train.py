from train import fit


def test_it_learns():
    assert list(fit().predict([[0], [3]])) == [0, 1]
