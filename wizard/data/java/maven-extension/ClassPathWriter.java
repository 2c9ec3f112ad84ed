package wizard.maven;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.inject.Inject;
import javax.inject.Named;
import javax.inject.Provider;
import javax.inject.Singleton;
import org.apache.maven.eventspy.AbstractEventSpy;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.DependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionResult;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.graph.Dependency;
import org.eclipse.aether.graph.DependencyNode;

/**
 * A Maven core extension that writes down each module's run-time class path, and ends Maven before
 * any plugin runs. build_tool.py describes the lines.
 *
 * <p>It waits for the session to start, because afterProjectsRead would be called before the
 * project's own extensions have had their turn, and os-maven-plugin fills in classifiers then.
 *
 * <p>After a change, run .ci/build-maven-extension.
 */
@Named
@Singleton
public class ClassPathWriter extends AbstractEventSpy {
  private final Provider<ProjectDependenciesResolver> resolver;
  private final List<String> lines = new ArrayList<>();
  private MavenSession session;

  @Inject
  public ClassPathWriter(Provider<ProjectDependenciesResolver> resolver) {
    this.resolver = resolver;
  }

  @Override
  public void onEvent(Object event) {
    if (!(event instanceof ExecutionEvent)
        || ((ExecutionEvent) event).getType() != ExecutionEvent.Type.SessionStarted) {
      return;
    }
    session = ((ExecutionEvent) event).getSession();
    int status = 0;
    try {
      for (MavenProject module : wantedModules()) {
        describe(module);
      }
      Files.write(Paths.get(System.getenv("TF_JNI_ANSWERS")), lines, StandardCharsets.UTF_8);
    } catch (IOException | RuntimeException | LinkageError error) {
      System.out.println("[ERROR] " + error);
      status = 1;
    }
    // Maven ignores what a spy throws. Leaving also skips what is done at the end of a build,
    // such as writing reports into the project or publishing a build scan.
    System.exit(status);
  }

  /** The module whose pom was named, or all of them. */
  private List<MavenProject> wantedModules() throws IOException {
    String pom = System.getenv("TF_JNI_MODULE");
    List<MavenProject> wanted = new ArrayList<>();
    for (MavenProject module : session.getAllProjects()) {
      if (pom == null || Files.isSameFile(Paths.get(pom), pomOf(module).toPath())) {
        wanted.add(module);
      }
    }
    return wanted;
  }

  private void describe(MavenProject module) {
    say("module", module.getGroupId(), module.getArtifactId(), module.getVersion(), pomOf(module));
    DependencyNode graph = resolve(module).getDependencyGraph();
    if (graph != null) {
      for (DependencyNode declared : graph.getChildren()) {
        describe(declared, "declared");
      }
    }
  }

  private void describe(DependencyNode node, String kind) {
    Artifact artifact = node.getArtifact();
    Dependency dependency = node.getDependency();
    say(
        kind,
        artifact.getGroupId(),
        artifact.getArtifactId(),
        artifact.getBaseVersion(),
        artifact.getClassifier(),
        isAtRunTime(dependency) ? "" : dependency.getScope());
    if (isAtRunTime(dependency)) {
      MavenProject sibling = siblingOf(artifact);
      if (sibling != null) {
        say("entry", sibling.getBuild().getOutputDirectory());
      } else if (artifact.getFile() != null) {
        say("entry", artifact.getFile());
      }
    }
    for (DependencyNode child : node.getChildren()) {
      describe(child, "brings");
    }
  }

  /** Downloads what the program runs with. A sibling module is left out: it would need a build. */
  private DependencyResolutionResult resolve(MavenProject module) {
    session.setCurrentProject(module);
    if (module.getClassRealm() != null) {
      // A build extension may be what reaches the project's repository.
      Thread.currentThread().setContextClassLoader(module.getClassRealm());
    }
    DependencyResolutionRequest request =
        new DefaultDependencyResolutionRequest(module, session.getRepositorySession());
    request.setResolutionFilter(
        (node, parents) ->
            node.getDependency() != null
                && isAtRunTime(node.getDependency())
                && siblingOf(node.getArtifact()) == null);
    try {
      return resolver.get().resolve(request);
    } catch (DependencyResolutionException error) {
      say("failure", error.getMessage().replaceAll("\\s+", " "));
      return error.getResult();
    }
  }

  private MavenProject siblingOf(Artifact artifact) {
    for (MavenProject module : session.getAllProjects()) {
      if (module.getGroupId().equals(artifact.getGroupId())
          && module.getArtifactId().equals(artifact.getArtifactId())
          && module.getVersion().equals(artifact.getBaseVersion())) {
        return module;
      }
    }
    return null;
  }

  /** Maven's own runtime filter would also drop the jars that a project names by their path. */
  private static boolean isAtRunTime(Dependency dependency) {
    return Arrays.asList("", "compile", "runtime", "system").contains(dependency.getScope());
  }

  /** An extension that sets versions may have put a copy of its own in the pom's place. */
  private static File pomOf(MavenProject module) {
    File usual = new File(module.getBasedir(), "pom.xml");
    boolean isCopy = module.getFile().getName().startsWith(".") && usual.isFile();
    return isCopy ? usual : module.getFile();
  }

  private void say(Object... words) {
    List<String> texts = new ArrayList<>();
    for (Object word : words) {
      texts.add(word.toString());
    }
    lines.add(String.join("\t", texts));
  }
}
