// The JSON that the server sends, as far as the page reads it. docs/dashboard.md describes it.

type Attention = "failed" | "stuck" | "paused" | "moving" | "held" | "healthy";
type Child = Node | string | number | false | null | undefined | Child[];

interface Session {
  user: string;
  allowsActions: boolean;
  namespace: string;
}
interface Offer {
  action: string;
  effect: string;
}

interface Summary {
  namespace: string;
  name: string;
  labels: Record<string, string>;
  attention: Attention;
  phase: string;
  cause: string;
  strategy: string;
  step: string | null;
  weight: number | null;
  images: string[];
  replicas: number;
  available: number;
  since: string | null;
  position: string;
  offers: Offer[];
}

interface FleetFrame {
  rollouts: Summary[];
  removed: string[];
  isWhole: boolean;
  seesAll: boolean;
  outage: string | null;
}

interface Terms {
  name: string;
  phase: string;
  query?: string;
  successCondition?: string;
  failureCondition?: string;
}
interface Point {
  at: string | null;
  value: string;
  number: number | null;
  phase: string;
  message: string;
}
interface Metric extends Terms {
  dryRun: boolean;
  measurements: Point[];
}
interface Run {
  name: string;
  purpose: string;
  revision: number | null;
  phase: string;
  message: string;
  metrics: Metric[];
}

interface Explanation {
  message?: string;
  waiting: { cause: string; since?: string; until?: string; remedy?: string } | null;
  pods: {
    replicaSet: string;
    pod: string | null;
    count: number;
    reason: string;
    message?: string;
    command: string;
    lastExit?: { code: number; reason: string };
  }[];
  analysis: {
    run: string;
    phase: string;
    message?: string;
    metrics: (Terms & { measurements: { value: string; phase: string }[]; error?: string; delay?: string })[];
  }[];
  deadline: { at: string; aborts: boolean } | null;
  unread: string[];
}

interface Revision {
  revision: number | null;
  replicaSet: string;
  roles: string[];
  images: string[];
  created: string | null;
  changeCause: string | null;
  replicas: number;
  ready: number;
  traffic: number;
  scalesDownAt: string | null;
  rollBack: Offer | null;
  pods: { name: string; state: string; restarts: number; created: string | null }[];
  changes: { mark: string; text: string }[] | null;
}

interface Detail extends Summary {
  explanation: Explanation;
  actions: Offer[];
  containers: { name: string; image: string }[];
  steps: { description: string; weight: number; state: string }[];
  revisions: Revision[];
  runs: Run[];
  experiments: {
    name: string;
    phase: string;
    message: string;
    created: string | null;
    templates: { name: string; status: string; replicas: number; readyReplicas: number }[];
  }[];
  timeline: { at: string; warning: boolean; message: string }[];
  notifications: { at: string; trigger: string; service: string; arrived: boolean }[] | null;
  controllerProblem: string | null;
  outage: string | null;
  maySteer: boolean;
}

interface Process {
  name: string;
  usedQps: number;
  usageUnreported?: boolean;
  limitedBy?: string;
  plugin?: { state: string; message?: string; restarts: number };
  grant?: { mode: string; qps: number; burst: number };
  lanes: { lane: string; requests: number; waitedSeconds: number; waiting: number }[];
}

interface Gates {
  limits: {
    name: string;
    namespace: string;
    active: number;
    maxActive: number | null;
    surgePods: number;
    maxSurgePods: number | null;
    waiting: number;
    halted: { haltedAt: string; aborted: string[] } | null;
  }[];
  windows: { name: string; closed: boolean; until: string | null }[];
  freezes: { reason: string; selector?: string; namespaces?: string[]; until?: string }[];
  queued: { namespace: string; name: string; message: string; place: number | null }[];
  problem: string | null;
}

interface BudgetFrame {
  budget: {
    leader: boolean;
    qps: number;
    burst: number;
    effectiveQps: number;
    configRefused?: string;
    processes: Process[];
  } | null;
  history: { at: string; processes: { name: string; grant: number; used: number; waiting: number }[] }[];
  troubles: string[];
  gates: Gates;
  problem: string | null;
  outage?: null;
}

/** One of the three screens. */
interface View<Frame> {
  title: string;
  /** Of its JSON, below /api/v1. */
  path: string;
  /** `isFirst` is true for the first frame of each connection. */
  take(frame: Frame, isFirst: boolean): void;
  render(): Child;
}
