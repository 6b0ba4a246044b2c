package parcels;

/** Lists the load of a lorry. Each line copies all the text before it. */
final class Manifests {
    int export(int lines) {
        String text = "";
        for (int line = 0; line < lines; line++) {
            text += "PX" + (7_000_000 + line) + ";Depot " + line % 97 + ";standard;signature required\n";
        }
        return text.length();
    }
}
