import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Parallel streams and garbage. Run from source, it exercises the compiler too. */
public class Words {
    public static void main(String[] arguments) {
        var counts = IntStream.range(0, 2_000_000).parallel()
                .mapToObj(i -> Integer.toString(i * 31 % 50_021, 36))
                .collect(Collectors.groupingBy(word -> word, Collectors.counting()));
        System.out.println(counts.size() + " " + counts.hashCode());
    }
}
