"""Large, healthy stacks from the real index must draw no collision warning."""

import pytest

STACKS = [
    "jupyter jupyterlab notebook nbclassic voila ipywidgets",
    "apache-airflow[celery,postgres,google,amazon]",
    "google-cloud-storage google-cloud-bigquery google-cloud-pubsub "
    "google-cloud-aiplatform google-cloud-logging google-api-python-client",
    "azure-identity azure-storage-blob azure-keyvault azure-mgmt-compute "
    "azure-ai-ml azure-monitor-opentelemetry",
    "transformers[torch] datasets accelerate peft sentence-transformers",
    "tensorflow tensorflow-datasets tensorboard keras-tuner",
    "django djangorestframework celery[redis] wagtail gunicorn pytest-django sphinx retry",
    "dask[complete] xarray scikit-learn scikit-image statsmodels seaborn geopandas numba sparse",
    "mlflow ray[default,tune] optuna wandb xgboost lightgbm",
    "langchain langchain-community fastapi[standard] streamlit gradio boto3 s3fs",
]


@pytest.mark.live
@pytest.mark.parametrize(("python", "day"), [("3.11", "now"), ("3.10", "2024-03-25")])
@pytest.mark.parametrize("stack", STACKS, ids=lambda stack: stack.split()[0])
def test_no_false_alarm(lock, stack, python, day):
    findings = lock("\n".join(stack.split()), "--as-of", day, python=python)["findings"]
    warnings = [finding for finding in findings if finding["severity"] == "warning"]
    assert [each["message"] for each in warnings if each["code"] in ("clobber", "shadow")] == []
