import { expect, test } from 'vitest';
import { approvalChaos, randomness, tenancyChaos } from '../support/chaos.js';
import { useRemit } from '../support/cluster.js';
import { recordRbac } from '../support/history.js';
import { persistently } from '../support/installed.js';

const cluster = useRemit();

async function expectToFollowTheModel(chaos, random) {
  let granted = 0;
  for (let round = 0; round < 12; round++) {
    for (let step = 0; step < 12; step++) {
      // The webhooks fail closed, so the kill comes straight after a write, while its consequences are under way.
      await persistently(chaos.step());
      if (random.below(15) === 0) await cluster.controller.whileDown(async () => {});
    }
    await expect.poll(async () => (await chaos.compare()).wrong, { interval: 200 }).toEqual([]);
    granted += (await chaos.compare()).granted;
  }
  expect(granted).toBeGreaterThan(50);
}

test('approvals end as requested ∩ approved ∩ ceiling, and never grant what was never approved', async () => {
  const random = randomness(11);
  const chaos = await approvalChaos(cluster, random);
  const history = await recordRbac(cluster.admin);
  await expectToFollowTheModel(chaos, random);
  expect(history.stop().flatMap(chaos.neverApproved)).toEqual([]);
});

test('tenants end as the design says', async () => {
  const random = randomness(12);
  await expectToFollowTheModel(await tenancyChaos(cluster, random), random);
});
