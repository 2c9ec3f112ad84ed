import java.util.Arrays;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;

/** Multiplies two matrices. TensorFlow uses the GPU if it can, and the CPU if not. */
public final class Example {
  public static void main(String[] args) {
    // The wizard's loader names the device. TensorFlow's own start-up messages add nothing to that.
    System.setProperty("tf.jni.log", "errors");
    System.out.println("TensorFlow " + TensorFlow.version());
    try (Graph graph = new Graph();
        Tensor<?> left = Tensor.create(new float[][] {{1, 2}, {3, 4}});
        Tensor<?> right = Tensor.create(new float[][] {{5, 6}, {7, 8}})) {
      graph
          .opBuilder("MatMul", "product")
          .addInput(placeholder(graph, "left", left))
          .addInput(placeholder(graph, "right", right))
          .build();
      try (Session session = new Session(graph);
          Tensor<?> product =
              session.runner().feed("left", left).feed("right", right).fetch("product").run().get(0)) {
        System.out.println(Arrays.deepToString(product.copyTo(new float[2][2])));
      }
    }
  }

  private static Output<?> placeholder(Graph graph, String name, Tensor<?> like) {
    return graph.opBuilder("Placeholder", name).setAttr("dtype", like.dataType()).build().output(0);
  }
}
