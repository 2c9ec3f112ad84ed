import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Optional;

/**
 * Loads a JNI library and runs a graph with it. Prints `key=value` lines.
 *
 * <p>The properties are probe.library (a file to load first), probe.api (legacy or javacpp; unset
 * to stop after loading) and probe.device (the stem of the graph and config files in the current
 * folder). The arguments name the nodes to fetch. One that starts with "try-" has a graph and a
 * config of its own under that stem. It is traced, and its failure does not stop the others.
 *
 * <p>It uses reflection because the two APIs, and the releases of the newer one, share their method
 * names but not their types.
 */
public final class Probe {
  private static final String PRESETS = "org.bytedeco.tensorflow.global.tensorflow";

  interface Task {
    void run() throws Exception;
  }

  public static void main(String[] nodes) {
    runAndHalt(() -> run(nodes));
  }

  static void runAndHalt(Task task) {
    try {
      task.run();
    } catch (Throwable error) {
      reportError(error);
      Runtime.getRuntime().halt(1);
    }
    // TensorFlow's threads need not be waited for.
    Runtime.getRuntime().halt(0);
  }

  private static void reportError(Throwable error) {
    Throwable cause = error;
    while (cause instanceof InvocationTargetException
        || (cause instanceof ExceptionInInitializerError && cause.getCause() != null)) {
      cause = cause.getCause();
    }
    report("error", String.valueOf(cause).replaceAll("\\s+", " "));
    cause.printStackTrace();
  }

  static void load() throws Exception {
    String library = System.getProperty("probe.library");
    String api = System.getProperty("probe.api");
    if (library != null) {
      System.load(library);
    }
    if (api != null) {
      // JavaCPP's presets hold the legacy API too, but leave it to the program to load them first.
      if (ClassLoader.getSystemResource(PRESETS.replace('.', '/') + ".class") != null) {
        Class.forName(PRESETS);
      }
      report("version", type("TensorFlow").getMethod("version").invoke(null));
    }
    report("loaded", true);
  }

  private static void run(String[] nodes) throws Exception {
    load();
    String api = System.getProperty("probe.api");
    if (api == null) {
      return;
    }
    Object session = openSession(System.getProperty("probe.device"));
    for (String node : nodes) {
      if (node.startsWith("try-")) {
        tryKernel(node);
        continue;
      }
      Object tensor = fetch(session, node);
      ByteBuffer bytes = api.equals("legacy") ? legacyBytes(tensor) : javacppBytes(tensor);
      StringBuilder values = new StringBuilder();
      for (int offset = 0; offset < bytes.capacity(); offset += Float.BYTES) {
        values.append(bytes.getFloat(offset)).append(' ');
      }
      report(node, values);
    }
  }

  private static void tryKernel(String node) {
    report("trying", node);
    try {
      writeTrace(runnerFor(openSession(node), node), node);
      report("ran", true);
    } catch (Exception error) {
      reportError(error);
    }
  }

  /** Runs, and writes a RunMetadata message, which names the device of each op, to STEM.trace. */
  static void writeTrace(Object runner, String stem) throws Exception {
    giveMessage(runner, "setOptions", "trace.options");
    Object result = invoke(runner, "runAndFetchMetadata");
    Object metadata;
    try {
      metadata = ((Optional<?>) invoke(result, "getMetadata")).get();
    } catch (NoSuchMethodException beforeTensorFlowJava0_5) {
      metadata = result.getClass().getField("metadata").get(result);
    }
    Object bytes = metadata instanceof byte[] ? metadata : invoke(metadata, "toByteArray");
    Files.write(Paths.get(stem + ".trace"), (byte[]) bytes);
  }

  private static Object runnerFor(Object session, String node) throws Exception {
    Object runner = invoke(session, "runner");
    return runner.getClass().getMethod("fetch", String.class).invoke(runner, node);
  }

  static Object fetch(Object session, String node) throws Exception {
    Object runner = runnerFor(session, node);
    Method run = runner.getClass().getMethod("run");
    return run.getReturnType().getMethod("get", int.class).invoke(run.invoke(runner), 0);
  }

  static Object openSession(String stem) throws Exception {
    Object graph = type("Graph").getConstructor().newInstance();
    for (Method method : type("Graph").getMethods()) {
      if (method.getName().equals("importGraphDef") && method.getParameterCount() == 1) {
        method.invoke(graph, message(method.getParameterTypes()[0], stem + ".graph"));
      }
    }
    for (Constructor<?> constructor : type("Session").getConstructors()) {
      Class<?>[] parameters = constructor.getParameterTypes();
      if (parameters.length == 2 && !parameters[1].isPrimitive()) {
        return constructor.newInstance(graph, message(parameters[1], stem + ".config"));
      }
    }
    throw new NoSuchMethodException("Session has no constructor that takes a config");
  }

  /** The legacy API takes a protocol buffer as bytes, and the newer one as a parsed message. */
  static Object message(Class<?> wanted, String file) throws Exception {
    byte[] bytes = Files.readAllBytes(Paths.get(file));
    return wanted.isArray() ? bytes : wanted.getMethod("parseFrom", byte[].class).invoke(null, bytes);
  }

  static void giveMessage(Object target, String name, String file) throws Exception {
    for (Method method : target.getClass().getMethods()) {
      if (method.getName().equals(name)) {
        method.invoke(target, message(method.getParameterTypes()[0], file));
        return;
      }
    }
    throw new NoSuchMethodException(name);
  }

  static Object invoke(Object target, String name) throws Exception {
    return target.getClass().getMethod(name).invoke(target);
  }

  private static ByteBuffer legacyBytes(Object tensor) throws Exception {
    ByteBuffer bytes = buffer((Integer) type("Tensor").getMethod("numBytes").invoke(tensor));
    type("Tensor").getMethod("writeTo", ByteBuffer.class).invoke(tensor, bytes);
    return bytes;
  }

  private static ByteBuffer javacppBytes(Object tensor) throws Exception {
    Object data;
    if (type("Tensor").isInterface()) {
      Object raw = type("Tensor").getMethod("asRawTensor").invoke(tensor);
      data = type("RawTensor").getMethod("data").invoke(raw);
    } else {
      data = type("Tensor").getMethod("rawData").invoke(tensor); // tensorflow/java 0.2
    }
    ByteBuffer bytes = buffer((Long) type("Tensor").getMethod("numBytes").invoke(tensor));
    type("ndarray.buffer.ByteDataBuffer").getMethod("read", byte[].class).invoke(data, bytes.array());
    return bytes;
  }

  private static ByteBuffer buffer(long size) {
    return ByteBuffer.allocate((int) size).order(ByteOrder.nativeOrder());
  }

  static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName("org.tensorflow." + name);
  }

  static void report(String key, Object value) {
    // Native code shares the output, and may have left a line unfinished.
    System.out.print("\n" + key + "=" + value + "\n");
    System.out.flush();
  }
}
