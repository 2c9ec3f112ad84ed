import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Opens each library that a file lists, one path on a line.
 *
 * <p>For the line numbered N from 0 it prints `libraryN=opened`, or why that one did not open.
 */
public final class OpenLibraries {
  public static void main(String[] args) throws IOException {
    List<String> paths = Files.readAllLines(Paths.get(args[0]), StandardCharsets.UTF_8);
    Map<Integer, String> closed = new TreeMap<>();
    for (int line = 0; line < paths.size(); line++) {
      closed.put(line, "");
    }
    // As the wizard's loader does: with no search path, one opens only after those that it links.
    int before;
    do {
      before = closed.size();
      for (int line : new ArrayList<>(closed.keySet())) {
        try {
          System.load(paths.get(line));
          closed.remove(line);
          report(line, "opened");
        } catch (UnsatisfiedLinkError error) {
          closed.put(line, String.valueOf(error.getMessage()).replaceAll("\\s+", " "));
        }
      }
    } while (closed.size() < before);
    closed.forEach(OpenLibraries::report);
    Runtime.getRuntime().halt(0);
  }

  private static void report(int line, String outcome) {
    // Native code shares the output, and may have left a line unfinished.
    System.out.print("\nlibrary" + line + "=" + outcome + "\n");
    System.out.flush();
  }
}
