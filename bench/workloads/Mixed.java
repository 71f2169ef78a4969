// Interpreted and compiled code, virtual calls, streams and garbage collection.
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

public class Mixed {
    record Item(int id, String name) {}

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int round() {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 20000; i++) {
            items.add(new Item(i * 7919 % 20000, String.format("item-%d", i)));
        }
        items.sort(Comparator.comparingInt(Item::id));
        Map<String, Integer> byName = items.stream().collect(Collectors.toMap(Item::name, Item::id));
        return fibonacci(28 + byName.size() % 2);
    }

    public static void main(String[] arguments) {
        long until = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[0]));
        while (System.nanoTime() < until) {
            round();
        }
    }
}
