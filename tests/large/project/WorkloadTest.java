import org.junit.Test;

public class WorkloadTest {
  @Test
  public void runs() throws Exception {
    Workload.main(new String[0]);
  }
}
