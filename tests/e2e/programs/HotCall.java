// outer calls middle, which calls tiny in a loop. Run it without inlining.
public class HotCall {
    static int tiny(int x) {
        return x * 31 + 7;
    }

    static int middle(int x) {
        for (int i = 0; i < 1000; i++) {
            x = tiny(x);
        }
        return x;
    }

    static int outer(int x) {
        for (int i = 0; i < 10; i++) {
            x = middle(x);
        }
        return x;
    }

    public static void main(String[] arguments) {
        int x = 0;
        for (int i = 0; i < 30000; i++) {
            x = outer(x);
        }
        System.out.println(x);
    }
}
