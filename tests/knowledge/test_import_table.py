import pytest

from envpin.knowledge.import_table import Provider, providers


@pytest.mark.parametrize(
    ("dotted", "name", "module"),
    [
        ("cv2", "opencv-python", "cv2"),
        ("oauthlib.oauth2.Client", "oauthlib", "oauthlib"),
        ("dropbox", "dropbox", "dropbox"),
        ("hamcrest.is_", "pyhamcrest", "hamcrest"),
        ("google.cloud.spanner.Client", "google-cloud-spanner", "google.cloud.spanner"),
        ("opentelemetry.sdk.trace", "opentelemetry-sdk", "opentelemetry.sdk"),
        ("forecastio", "python-forecastio", "forecastio"),
        ("oauth.oauth.OAuthToken", "oauth", "oauth"),
        ("scikits.audiolab.wavread", "scikits-audiolab", "scikits.audiolab"),
        ("Image", "pil-compat", "Image"),
    ],
)
def test_the_likeliest_provider(dotted, name, module):
    assert providers(dotted)[0] == Provider(name, module, is_trusted=True)


def test_a_namesake_that_gave_its_module_away_is_still_trusted():
    assert Provider("ansible", "ansible") in providers("ansible.inventory")


@pytest.mark.parametrize("module", ["config", "lib", "settings", "third_party", "utils", "data"])
def test_a_name_that_projects_use_for_themselves_has_no_provider(module):
    assert providers(f"{module}.thing") == []


@pytest.mark.parametrize("module", ["rospy", "sublime", "web", "no_such_module"])
def test_a_little_known_provider_is_not_trusted(module):
    assert {provider.is_trusted for provider in providers(module)} == {False}
