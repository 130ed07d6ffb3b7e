import * as z from 'zod';

export const INSTALLERS = ['Helm', 'Flux', 'ArgoCD', 'OLM', 'kubectl', 'Other'] as const;
export type Installer = (typeof INSTALLERS)[number];

const text = (description: string): z.ZodString => z.string().max(512).describe(description);

export const attemptSchema = z
  .strictObject({
    by: text('The user who tried the write.'),
    at: text('When.'),
    installer: z.enum(INSTALLERS).describe('The tool that tried it.'),
    source: z
      .strictObject({
        kind: text('Release (of Helm), HelmRelease, Kustomization, Application, ClusterExtension or Subscription.'),
        name: text('Its name.'),
        namespace: text('Its namespace, where that is known.').optional(),
      })
      .optional()
      .describe("The installer's own object, by which it is told to try again."),
    object: z
      .strictObject({
        kind: text('Release, for the record of a Helm release, InstallPlan, or the kind of a role or binding.'),
        name: text('Its name.'),
        namespace: text('Its namespace.').optional(),
      })
      .describe('What was written.'),
    admitted: z.boolean().optional().describe('The write went through, since the namespace only warns.'),
  })
  .describe('The last write that the guard or the OLM gate held for this request. Only Remit sets it.');

export type Attempt = z.infer<typeof attemptSchema>;
