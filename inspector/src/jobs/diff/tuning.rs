//! Every number that the gate's conclusions depend on, with its reason. `docs/ci-gate.md` names the workloads that they
//! were fitted on. A noise is a standard deviation between unchanged runs, as a fraction of the value.

// What counts, unless a configuration says otherwise.

/// The chance of a false alarm, for each kind of cost.
pub(super) const SIGNIFICANCE: f64 = 0.01;
/// Less of a change in CPU time, allocation or an event is rarely worth a failed build.
pub(super) const MIN_CHANGE: f64 = 0.1;
/// The collector's heuristics make pauses vary more.
pub(super) const MIN_GC_CHANGE: f64 = 0.25;
/// Contention follows the scheduler.
pub(super) const MIN_LOCK_CHANGE: f64 = 0.5;
/// The JIT compiler's choices in one run move methods by this share of the total. It is divided by the runs of a side.
pub(super) const MIN_SHARE_OF_ONE_RUN: f64 = 0.08;
/// However many runs there are, they may all get the same choices.
pub(super) const MIN_SHARE: f64 = 0.025;
/// Of a run's length. A lock that barely shows on a build machine can rule a large server.
pub(super) const MIN_BLOCKED_SHARE: f64 = 0.002;
/// Of a run's length, for pauses and the durations of the JDK's events.
pub(super) const MIN_TIME_SHARE: f64 = 0.01;
/// Fewer collections, or events of the program, come and go with start-up.
pub(super) const MIN_EVENTS: f64 = 5.0;
/// For events that the JVM decides on, such as compilations.
pub(super) const MIN_RUNTIME_EVENTS: f64 = 50.0;
/// The JVM's counter is read once a second, so it misses the ends of a run.
pub(super) const MIN_THROWABLES: f64 = 100.0;
/// One page.
pub(super) const MIN_BYTES: f64 = 4096.0;
/// Below a microsecond, a duration is mostly the cost of reading the clock.
pub(super) const MIN_NANOS: f64 = 1e3;
/// Less is no object, and comes from the harness itself.
pub(super) const MIN_BYTES_OF_AN_OPERATION: f64 = 4.0;

// The test.

/// A few runs say little about their own spread, so the expected spread counts as much as this many further runs.
pub(super) const PRIOR_WEIGHT: f64 = 4.0;
/// The degrees of freedom of the expected noise, which set how heavy the tails are with one run a side.
pub(super) const PRIOR_FREEDOM: f64 = 10.0;
/// A change of less than this many times its floor is slight.
pub(super) const SLIGHT: f64 = 2.0;
/// A slight change, or a rise while the total falls, needs a p-value this many times smaller. The JIT compiler makes such
/// changes, and now and then all runs of a side get the same one.
pub(super) const SURER: f64 = 10.0;
/// A rise is a suspect if its p-value is within this many times the level.
pub(super) const SUSPECT_REACH: f64 = 5.0;
/// So is a rise of this many times the floor with [`LARGE_SUSPECT_P`], however many methods were tested.
pub(super) const LARGE_SUSPECT: f64 = 3.0;
/// See [`LARGE_SUSPECT`].
pub(super) const LARGE_SUSPECT_P: f64 = 0.005;
/// The part of the significance that goes to a total, which is tested after its methods.
pub(super) const LEVEL_OF_A_TOTAL: f64 = 0.25;
/// The part that goes to the program's events, and again to the JVM's, so that the many do not blunt the few.
pub(super) const LEVEL_OF_A_ROLE: f64 = 0.5;
/// A score with this p-value bears out what the recordings clearly show. They are the stricter test, and this the second.
pub(super) const SCORE_AGREES: f64 = 0.05;

// Noise.

/// Of a method beside the others, before the runs show it.
pub(super) const METHOD_NOISE: f64 = 0.05;
/// However well the runs agree.
pub(super) const LEAST_METHOD_NOISE: f64 = 0.02;
/// [`METHOD_NOISE`] counts as much as one method with 200 samples in each of three runs a side.
pub(super) const METHOD_NOISE_WEIGHT: f64 = 0.3;
/// A method with less of the total is mostly sampling error, and says nothing about noise.
pub(super) const TELLING_SHARE: f64 = 0.02;
/// One erratic method must not blunt the test for all.
pub(super) const MOST_METHOD_NOISE: f64 = 0.5;
/// Of the total, for any method however small: inlining differs from run to run, and can double a small one.
pub(super) const JIT_NOISE: f64 = 0.01;
/// Of code that runs at another time than its reference, as class initialisation and set-up do. It meets another load,
/// and a compiler that is further behind or ahead.
pub(super) const STAGE_NOISE: f64 = 0.2;
/// A run is cut into this many stages, to see what runs when.
pub(super) const STAGES: usize = 8;
/// Of measured CPU time. Neighbours on a shared machine slow caches and hardware threads.
pub(super) const CPU_TIME_NOISE: f64 = 0.1;
/// Of a harness's time for an operation, on a machine whose speed does not drift.
pub(super) const FORK_NOISE: f64 = 0.02;
/// Of the number of the JVM's execution samples, which a busy machine makes it miss, and of wall time.
pub(super) const CLOCK_NOISE: f64 = 0.15;
/// Of all allocation, and of counts and bytes that the program decides. Escape analysis and start-up vary a little.
pub(super) const WORK_NOISE: f64 = 0.04;
/// Of whatever timing decides: waits, and events that a threshold or the JVM chooses.
pub(super) const TIMING_NOISE: f64 = 0.5;
/// Of the number of collections, since the heap is sized by pause times.
pub(super) const COLLECTIONS_NOISE: f64 = 0.25;
/// Of pause time, which has that noise and the machine's.
pub(super) const PAUSE_NOISE: f64 = 0.35;
/// Of a median duration, which is about that of CPU time.
pub(super) const MEDIAN_NOISE: f64 = 0.1;
/// Of a mean or total duration, which a few descheduled events move.
pub(super) const MEAN_NOISE: f64 = 0.3;
/// Of the JVM's count of throwables; see [`MIN_THROWABLES`].
pub(super) const THROWABLES_NOISE: f64 = 0.2;

// The reference: the methods that did not change.

/// A method this many standard errors from a scale does not support it at all.
pub(super) const OUTLIER: f64 = 3.0;
/// A method's vote is its share of the cost, so that many small ones cannot outvote the rest, but at most this, so that
/// a culprit that dominates cannot either.
pub(super) const MOST_VOTE: f64 = 0.2;
/// The vote for "the machine ran both sides alike", where costs are measured. It outweighs any one method.
pub(super) const MEASURED_VOTE: f64 = 0.3;
/// The same where sample counts follow the load. It only settles ties.
pub(super) const COUNTED_VOTE: f64 = 0.1;
/// The heaviest methods hold nearly all votes, and the search is quadratic.
pub(super) const MOST_VOTERS: usize = 200;
/// With fewer samples, a ratio or a median is luck.
pub(super) const FEWEST_SAMPLES: f64 = 5.0;
/// A smaller part of the total says too little about the machine.
pub(super) const LEAST_REFERENCE: f64 = 0.05;
/// Runs need no scaling if their references are within this many standard errors of each other.
pub(super) const STEADY: f64 = 2.0;
/// Runs whose rates of CPU samples are within this factor of each other met the same load.
pub(super) const SAME_LOAD: f64 = 1.15;
/// With fewer CPU samples, their rate does not show the load.
pub(super) const SAMPLES_FOR_A_LOAD: u64 = 100;
/// If this many runs of each side got the same share of the CPU, it is the code that waits and not the machine.
pub(super) const RUNS_THAT_AGREE: usize = 3;

// Blame.

/// A callee or a caller with this fraction of a change accounts for it.
pub(super) const MOST_OF_A_CHANGE: f64 = 0.75;
/// A method with this fraction of a change that is spread over many is around them all.
pub(super) const NEARLY_ALL: f64 = 0.9;
/// A call or a class with this fraction of a change is worth naming.
pub(super) const CHIEF_PART: f64 = 1.0 / 3.0;
/// A callee whose ratio is less than this fraction of the culprit's did not change with it.
pub(super) const LEFT_BEHIND: f64 = 1.0 / 3.0;
/// If such callees are this fraction of the caller, the caller was not simply called more often.
pub(super) const UNCHANGED_CALLEES: f64 = 0.25;
/// If a method's change in all places is less than this fraction of that in one, its calls only moved.
pub(super) const MOVED_BETWEEN_CALLERS: f64 = 0.5;
/// If the change with its surroundings is less than this fraction of it, the cost only moved.
pub(super) const MOVED_NEARBY: f64 = 0.4;
/// Other callers show that a method is unchanged only if they have this fraction of its cost.
pub(super) const OTHER_CALLERS: f64 = 0.2;
/// And if their ratio is surely below this fraction of the chief caller's.
pub(super) const OTHER_CALLERS_STAYED: f64 = 0.6;
/// A method with this fraction of its threads' samples is those threads, which the sampler does not treat evenly.
pub(super) const FILLS_A_THREAD: f64 = 0.9;
/// A suspect with this fraction of a rise in the total is its cause.
pub(super) const EXPLAINS_A_TOTAL: f64 = 0.5;
/// A change of less than this fraction of another can be its side effect: code that ran less is compiled later, and
/// allocation samples land in neighbours.
pub(super) const SIDE_EFFECT: f64 = 1.0 / 3.0;
/// When other code changes, the JIT compiler can treat a method better or worse by up to this factor, in every run.
pub(super) const JIT_SWING: f64 = 1.5;

// Allocation samples that fall in step with a loop.

/// Such a run has fewer stacks than another, by this factor.
pub(super) const IN_STEP_SEES_FEWER: usize = 4;
/// It lacks stacks that have this fraction of the other's bytes.
pub(super) const IN_STEP_LACKS: f64 = 0.3;
/// And it gives its own stacks this many times the bytes that the other does.
pub(super) const IN_STEP_HAS_MORE: f64 = 1.5;
/// With this many times the other's bytes, a real rise can leave too few samples for the other stacks.
pub(super) const SAME_SCALE: f64 = 3.0;

// Events.

/// If counts differ by more than this factor, the two sides' events may be of different sorts.
pub(super) const MIX_COUNT: f64 = 1.5;
/// They are if this fraction of them comes from other methods.
pub(super) const MIX_SITES: f64 = 0.25;

// Whether runs can be compared.

/// With too few samples to see a new method that costs this share of all else, a pass would mean nothing.
pub(super) const BLIND: f64 = 0.5;
/// If, in both of two runs, this fraction of the cost is in methods that the other never ran, they are different programs.
pub(super) const FOREIGN: f64 = 2.0 / 3.0;
/// Runs that differ in length by this factor may not have done the same work.
pub(super) const UNEQUAL_LENGTH: f64 = 1.5;
/// A run that has less than this fraction of the other side's length may have ended early.
pub(super) const SHORTER: f64 = 0.9;
/// A program that runs out of memory ends within this many collections.
pub(super) const LAST_COLLECTIONS: usize = 4;
/// A JVM with fewer CPU samples may have been started only for its version.
pub(super) const SAMPLES_OF_A_PROGRAM: u64 = 20;
/// With this many allocation samples, their sum is exact enough to count operations by.
pub(super) const SAMPLES_FOR_A_COUNT: u64 = 100;
/// The fraction of lost samples or cut stacks that is worth a warning.
pub(super) const NOTABLE_LOSS: f64 = 0.05;

/// A run with more different stacks of one kind is thinned to about so many. That moves the cost of a method with 1% of
/// the total by at most about 3% of itself, which the tests take into account, and bounds memory.
pub(super) const STACKS_KEPT: usize = 100_000;
