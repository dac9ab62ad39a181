// One task is one workflow of one activity. Temporal moves the activity when its worker falls silent.
import { ActivityCancellationType, proxyActivities } from "@temporalio/workflow"

const { runTask } = proxyActivities({
  // The task's own caps limit its time.
  startToCloseTimeout: "30 days",
  heartbeatTimeout: "15 seconds",
  // A task that kills its worker must not go round them all for ever.
  retry: { maximumAttempts: 8, backoffCoefficient: 1 },
  // A cancelled activity still reports what it spent.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED
})

export const coderTask = (order) => runTask(order)
