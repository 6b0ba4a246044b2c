package parcels;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

@Name("parcels.ApiCall")
@Label("API Call")
@Category("Parcels")
@StackTrace(false)
final class CallEvent extends Event {
    @Label("Route")
    String route;

    @Label("Status")
    int status;
}
