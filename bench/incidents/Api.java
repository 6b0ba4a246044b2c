package parcels;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Base64;

/** Maps each route to the part of the service that answers it. */
final class Api extends HttpServlet {
    static final Gson JSON = new Gson();

    private final boolean timed;
    private final Store store = new Store();
    private final Addresses addresses = new Addresses();
    private final Tariffs tariffs = new Tariffs();
    private final Scans scans = new Scans(store);
    private final Proofs proofs = new Proofs();
    private final Journal journal = new Journal();
    private final Formats formats = new Formats();
    private final Watchers watchers = new Watchers();
    private final Manifests manifests = new Manifests();
    private final Depot hub;
    private final Depot branch;
    private final Fleet fleet;
    private final Partners partners;
    private final Labels labels;
    private final Customs customs;
    private final Claims claims;
    private final Texts texts;

    Api(Partners partners, boolean timed) throws SQLException {
        this.partners = partners;
        this.timed = timed;
        hub = new Depot(partners);
        branch = new Depot(partners);
        fleet = new Fleet(partners);
        labels = new Labels(partners);
        customs = new Customs(partners);
        claims = new Claims(store, partners);
        texts = new Texts(partners);
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (!timed) {
            respond(request, response);
            return;
        }
        CallEvent event = new CallEvent();
        event.begin();
        try {
            respond(request, response);
        } finally {
            event.route = request.getPathInfo();
            event.status = response.getStatus();
            event.commit();
        }
    }

    private void respond(HttpServletRequest request, HttpServletResponse response) throws IOException {
        Object answer;
        try {
            answer = route(request.getPathInfo(), Integer.parseInt(request.getParameter("id")), request.getInputStream().readAllBytes());
        } catch (Exception failure) {
            response.setStatus(500);
            answer = failure.toString();
        }
        byte[] json = JSON.toJson(answer).getBytes(StandardCharsets.UTF_8);
        response.setContentType("application/json");
        response.setContentLength(json.length);
        response.getOutputStream().write(json);
    }

    private Object route(String path, int id, byte[] body) throws Exception {
        switch (path) {
            case "/track": return store.history(id);
            case "/scans": return scans.ingest(JSON.fromJson(new String(body, StandardCharsets.UTF_8), JsonObject.class));
            case "/quote": return tariffs.price(id);
            case "/tariffs": return tariffs.revise(id);
            case "/eta": return partners.arrival(id);
            case "/address": return addresses.check(id, new String(body, StandardCharsets.UTF_8));
            case "/label": return Base64.getEncoder().encodeToString(labels.render(id));
            case "/label/print": return labels.printRemotely(id);
            case "/dispatch": return hub.handOver(id, branch);
            case "/return": return branch.handOver(id, hub);
            case "/van/assign": return fleet.assign(id);
            case "/van/withdraw": return fleet.withdraw(id);
            case "/customs": return customs.declare(id);
            case "/claim": return claims.settle(id);
            case "/text": return texts.send(id);
            case "/signature": return journal.append(id, body);
            case "/proof": return proofs.accept(body);
            case "/proof/archive": return proofs.repack(body);
            case "/manifest": return manifests.export(id);
            case "/import": return formats.convert(id);
            case "/webhook": return watchers.addWebhook(id);
            case "/map": return watchers.openMap(id);
            default: throw new IllegalArgumentException(path);
        }
    }
}
