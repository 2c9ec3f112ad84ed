import org.tensorflow.EagerSession;
import org.tensorflow.Operand;
import org.tensorflow.TensorFlow;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/**
 * Multiplies two matrices. TensorFlow uses the GPU if it can, and the CPU if not.
 *
 * <p>On tensorflow/java 0.2, write product.data() in place of product.asTensor().
 */
public final class Example {
  public static void main(String[] args) {
    // The wizard's loader names the device. TensorFlow's own start-up messages add nothing to that.
    System.setProperty("tf.jni.log", "errors");
    System.out.println("TensorFlow " + TensorFlow.version());
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TFloat32> product =
          tf.linalg.matMul(
              tf.constant(new float[][] {{1, 2}, {3, 4}}),
              tf.constant(new float[][] {{5, 6}, {7, 8}}));
      TFloat32 values = product.asTensor();
      for (int row = 0; row < 2; row++) {
        System.out.println(values.getFloat(row, 0) + " " + values.getFloat(row, 1));
      }
    }
  }
}
