import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;

/** Runs the models of save_models.py, which lie in the folder MODELS. It suits both APIs. */
public final class Workload {
  public static void main(String[] args) throws IOException {
    Path models = Path.of(System.getenv("MODELS"));
    try (SavedModelBundle ops = load(models.resolve("ops"));
        SavedModelBundle mobileNet = load(models.resolve("mobilenet"))) {
      for (String name : Files.readAllLines(models.resolve("ops/names.txt"))) {
        run(name, ops.session().runner().fetch("results/" + name));
      }
      var image = ops.session().runner().fetch("image").run().get(0);
      Session.Runner classify = mobileNet.session().runner().feed("serve_image", image);
      run("MobileNetV2", classify.fetch("StatefulPartitionedCall"));
    }
  }

  private static SavedModelBundle load(Path folder) {
    return SavedModelBundle.load(folder.toString(), "serve");
  }

  /** Goes on after a failure, so that one run names every op that fails. */
  private static void run(String name, Session.Runner runner) throws IOException {
    // This line divides the stand-in's record, so that each step's kernels can be told apart.
    Path record = Path.of(System.getenv("STAND_IN_GPU_RECORD"));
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
