import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Loads a SavedModel, calls it and times it. Prints `key=value` lines, with times in milliseconds.
 *
 * <p>It takes Probe's properties, and reads the files model.* and inputs.* of the current folder.
 * The inputs come out of a graph of constants, since that works alike in every release of both APIs.
 */
public final class ModelProbe {
  private static final int MOST_CALLS = 50;
  private static final double ENOUGH_MILLISECONDS = 2000;

  public static void main(String[] unused) {
    Probe.runAndHalt(ModelProbe::run);
  }

  private static void run() throws Exception {
    Probe.load();
    long start = System.nanoTime();
    Object model = loadModel();
    Probe.report("model", millisecondsSince(start));
    if (request("fetch").isEmpty()) {
      return;
    }
    Call call = new Call(Probe.invoke(model, "session"));
    Probe.report("first", call.timed());
    List<Double> times = new ArrayList<>();
    start = System.nanoTime();
    do {
      times.add(call.timed());
    } while (times.size() < MOST_CALLS && millisecondsSince(start) < ENOUGH_MILLISECONDS);
    Collections.sort(times);
    Probe.writeTrace(call.runner(), System.getProperty("probe.device"));
    Probe.report("median", times.get(times.size() / 2));
  }

  private static Object loadModel() throws Exception {
    Class<?> bundle = Probe.type("SavedModelBundle");
    String folder = request("folder").get(0);
    Object tags = request("tag").toArray(new String[0]);
    Object loader;
    try {
      loader = bundle.getMethod("loader", String.class).invoke(null, folder);
      Probe.giveMessage(loader, "withConfigProto", "model.config");
    } catch (NoSuchMethodException beforeTensorFlow1_11) {
      return bundle.getMethod("load", String.class, String[].class).invoke(null, folder, tags);
    }
    loader.getClass().getMethod("withTags", String[].class).invoke(loader, tags);
    return Probe.invoke(loader, "load");
  }

  private static final class Call {
    private final Object session;
    private final List<String> feeds = request("feed");
    private final List<String> fetches = request("fetch");
    private final List<Object> inputs = new ArrayList<>();

    Call(Object session) throws Exception {
      this.session = session;
      Object constants = Probe.openSession("inputs");
      for (int number = 0; number < feeds.size(); number++) {
        inputs.add(Probe.fetch(constants, "input" + number));
      }
    }

    double timed() throws Exception {
      Object runner = runner();
      Method run = runner.getClass().getMethod("run");
      long start = System.nanoTime();
      Object outputs = run.invoke(runner);
      double milliseconds = millisecondsSince(start);
      Method get = run.getReturnType().getMethod("get", int.class);
      for (int number = 0; number < fetches.size(); number++) {
        ((AutoCloseable) get.invoke(outputs, number)).close();
      }
      return milliseconds;
    }

    Object runner() throws Exception {
      Object runner = Probe.invoke(session, "runner");
      Method feed = runner.getClass().getMethod("feed", String.class, Probe.type("Tensor"));
      for (int number = 0; number < feeds.size(); number++) {
        feed.invoke(runner, feeds.get(number), inputs.get(number));
      }
      for (String name : fetches) {
        runner.getClass().getMethod("fetch", String.class).invoke(runner, name);
      }
      return runner;
    }
  }

  /** The values of the request's lines that start with this key. */
  private static List<String> request(String key) throws Exception {
    List<String> values = new ArrayList<>();
    for (String line : Files.readAllLines(Paths.get("model.request"))) {
      if (line.startsWith(key + "=")) {
        values.add(line.substring(key.length() + 1));
      }
    }
    return values;
  }

  private static double millisecondsSince(long start) {
    return (System.nanoTime() - start) / 1e6;
  }
}
