import java.util.TreeMap;

/** Is compiled while its loop runs, so that the compiled code has no way to return. */
public class LoopInMain {
    public static void main(String[] arguments) {
        TreeMap<Integer, Integer> map = new TreeMap<>();
        for (int i = 0; i < 4000000; i++)
            map.put(i * 7919 & 0xffff, i);
        System.exit(map.size() == 0x10000 ? 0 : 1);
    }
}
