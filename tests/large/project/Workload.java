import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;

/** Runs the models of save_models.py, which lie in the folder MODELS. It suits both APIs. */
public final class Workload {
  public static void main(String[] args) throws IOException {
    Path models = Paths.get(System.getenv("MODELS"));
    try (SavedModelBundle ops = load(models.resolve("ops"));
        SavedModelBundle mobileNet = load(models.resolve("mobilenet"))) {
      for (String name : Files.readAllLines(models.resolve("ops/names.txt"))) {
        run(name, ops.session().runner().fetch("results/" + name));
      }
      // The tensor is given no variable, since its type differs between the APIs.
      Session.Runner classify = mobileNet.session().runner();
      classify.feed("serve_image", ops.session().runner().fetch("image").run().get(0));
      run("MobileNetV2", classify.fetch("StatefulPartitionedCall"));
    }
  }

  private static SavedModelBundle load(Path folder) {
    return SavedModelBundle.load(folder.toString(), "serve");
  }

  /** Goes on after a failure, so that one run names every op that fails. */
  private static void run(String name, Session.Runner runner) throws IOException {
    // This line divides the stand-in's record, so that each step's kernels can be told apart.
    Path record = Paths.get(System.getenv("STAND_IN_GPU_RECORD"));
    Files.writeString(
        record, "step\t" + name + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    try {
      runner.run();
      System.out.println("step " + name + " ran");
    } catch (RuntimeException error) {
      System.out.println("step " + name + " failed: " + error.toString().replaceAll("\\s+", " "));
    }
  }
}
