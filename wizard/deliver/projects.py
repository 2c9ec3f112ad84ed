"""The snippets and the starter project, which make the result a dependency of a Java project."""

from dataclasses import dataclass

from wizard import data
from wizard.base import paths
from wizard.base.versions import parse_version
from wizard.deliver.delivery import Api
from wizard.deliver.jar_files import Coordinates, file_url
from wizard.deliver.loader import REPOSITORY
from wizard.deliver.templates import render

STARTER_POM = "pom.xml"
STARTER_SOURCE = "src/main/java/Example.java"
# How the snippets name the result's repository.
REPOSITORY_ID = "tf-jni-wizard"

# tensorflow/java 0.5, on this TensorFlow, is the first to need Java 11.
_FIRST_FOR_JAVA_11 = (2, 10)


def example(api: Api) -> bytes:
    return (data.FOLDER / "java/examples" / api / "Example.java").read_bytes()


@dataclass(frozen=True)
class Dependency:
    """A result, as a project sees it."""

    # Empty if the result is for another machine, where its place is not known.
    folder: str
    coordinates: Coordinates
    api: Api
    tensorflow: str

    @property
    def url(self) -> str:
        return file_url(paths.join(self.folder or "PATH/OF/THE/FOLDER", REPOSITORY))

    def maven_snippet(self) -> str:
        return render("maven.xml", parts=self._maven_parts(self.url, self._on_the_address))

    def gradle_snippet(self) -> str:
        note = self._on_the_address
        return render("gradle.kts", url=self.url, note=note, **vars(self.coordinates))

    def starter(self, *, inside_result: bool) -> dict[str, bytes]:
        """Return a project's files. One in the result's folder still works when that is moved."""
        if inside_result:
            # Maven 4 refuses ${project.baseUri} in a repository's address.
            url = "file://${project.basedir}/../" + REPOSITORY
            note = "This project lies in the delivered folder."
            parts = self._maven_parts(url, note, render("maven-cuda.xml"))
        else:
            parts = self._maven_parts(self.url, self._on_the_address)
        pom = render("starter.xml", parts=parts)
        return {STARTER_POM: pom.encode(), STARTER_SOURCE: example(self.api)}

    @property
    def _on_the_address(self) -> str:
        if self.folder:
            return "If the delivered folder has moved, or your team shares it, change this address."
        return "Write the delivered folder's path here, such as C:/tensorflow."

    def _maven_parts(self, url: str, note: str, exec_settings: str = "") -> str:
        needs_11 = self.api == "javacpp" and parse_version(self.tensorflow) >= _FIRST_FOR_JAVA_11
        return render(
            "maven-parts.xml",
            id=REPOSITORY_ID,
            url=url,
            note=note,
            java="11" if needs_11 else "1.8",
            exec_settings=exec_settings,
            **vars(self.coordinates),
        ).rstrip()
