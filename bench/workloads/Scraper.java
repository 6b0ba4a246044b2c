package scraper;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.gson.Gson;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.safety.Safelist;

/** Fixed work on jsoup, Guava, Gson and Commons CSV, on one thread. The argument picks a regression. */
public class Scraper {
    private static final int PAGES = 2500;
    private static final int SELLERS = 40;
    private static final int ROWS = 25;
    private static final Gson GSON = new Gson();

    static class Offer {
        String title, seller;
        int cents;
    }

    private final String variant;
    private final Random random = new Random(1);
    private final Cache<Integer, String> sellers;

    Scraper(String variant) {
        this.variant = variant;
        sellers = CacheBuilder.newBuilder().maximumSize(variant.equals("small-cache") ? SELLERS * 3 / 4 : 1000).build();
    }

    public static void main(String[] args) throws Exception {
        Scraper scraper = new Scraper(args[0]);
        CSVPrinter table = new CSVPrinter(Writer.nullWriter(), CSVFormat.DEFAULT);
        for (int page = 0; page < PAGES; page++) {
            for (Offer offer : scraper.offers(scraper.parse(scraper.download()))) {
                scraper.export(table, offer, scraper.toJson(offer));
            }
        }
    }

    String download() {
        StringBuilder page = new StringBuilder("<html><body><table>");
        for (int row = 0; row < ROWS; row++) {
            page.append("<tr class=offer data-seller=").append(random.nextInt(SELLERS)).append("><td><a href=/o>Lamp &amp; shade ")
                .append(random.nextInt(9999)).append("</a><td><b class=price>").append(random.nextInt(9999)).append("</b>");
        }
        return page.toString();
    }

    Document parse(String page) {
        return Jsoup.parse(page);
    }

    List<Offer> offers(Document page) throws Exception {
        List<Offer> offers = new ArrayList<>();
        for (Element row : rows(page)) {
            Offer offer = new Offer();
            offer.title = row.child(0).text();
            offer.cents = Integer.parseInt(row.child(1).text());
            int seller = Integer.parseInt(row.attr("data-seller"));
            offer.seller = sellers.get(seller, () -> describe(seller));
            offers.add(offer);
        }
        return offers;
    }

    List<Element> rows(Document page) {
        return page.select(variant.equals("selector") ? "*:matches(\\d+$):has(> td > b.price)" : "tr.offer");
    }

    String describe(int seller) {
        return Jsoup.clean("<p onclick=x()>Seller <i>" + seller + "</i><script>y()</script> ships <b>today</b></p>", Safelist.basic());
    }

    String toJson(Offer offer) {
        return (variant.equals("gson-per-call") ? new Gson() : GSON).toJson(offer);
    }

    void export(CSVPrinter table, Offer offer, String json) throws IOException {
        table.printRecord(offer.title, offer.cents, json);
    }
}
