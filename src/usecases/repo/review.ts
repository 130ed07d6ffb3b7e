import { review } from '../../analysis/review.js';
import { rankOf, type Level } from '../../rbac/level.js';
import { Opened, type RepositoryOptions } from './open.js';
import { contentsOf } from '../../analysis/repo/packages.js';
import { isWorthListing, judged, pointed } from '../../analysis/repo/judge.js';
import { findingsOf, resultOf, type Judged, type RepositoryResult } from '../../analysis/repo/results.js';

/** What every application of a repository grants. A finding at `failOn` or worse is a verdict against. */
export async function reviewRepository(
  path: string,
  options: RepositoryOptions & { failOn?: Level },
): Promise<RepositoryResult> {
  const opened = new Opened(path, options);
  const { applications, locks, unreached } = await contentsOf(await opened.current());
  const reviewed = applications
    .filter((each) => opened.isChosen(each) && isWorthListing(each))
    .map((application) =>
      judged(application, locks, () => {
        const { at, result } = pointed(review(application.package()), application);
        return { at, review: result };
      }),
    );
  const { failOn } = options;
  const fails = (each: Judged): boolean =>
    failOn !== undefined && findingsOf(each).some(({ level }) => rankOf(level) <= rankOf(failOn));
  return resultOf({ command: 'review', root: opened.checkout.root, applications: reviewed, unreached }, fails);
}
