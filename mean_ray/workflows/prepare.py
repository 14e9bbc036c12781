"""`prepare`: a corpus split, tokenised and linked, in a folder of the user's."""

from contextlib import ExitStack

from mean_ray.config.settings import Settings, configure
from mean_ray.corpus.pieces import size_to_share
from mean_ray.corpus.prepared import PREPARED, PreparedCorpus
from mean_ray.corpus.sources import Corpus
from mean_ray.corpus.staging import Staged, stage_corpus, staging_in
from mean_ray.manifest import require_free
from mean_ray.storage import Location
from mean_ray.systems import Profile
from mean_ray.training.job import Job
from mean_ray.training.preparation import Input, Preparation, open_input
from mean_ray.work_folder import work_folder
from mean_ray.workflows.executors import executor_for

_seconds = Profile("annotating alone").predicting_seconds


def prepare(data: Input, out: Location, settings: Settings, workers: int | None) -> PreparedCorpus:
    work, config = work_folder(out, data), configure(settings)
    with ExitStack() as stack:

        def stage_if_large(corpus: Corpus) -> Staged | None:
            pieces = corpus.pieces()
            if not (size := size_to_share(pieces)):
                return None
            if not PREPARED.holds(out):
                require_free(out)
            staging = stack.enter_context(staging_in(work / "staging"))
            readers = stack.enter_context(executor_for(_seconds(size), None, converters=workers))
            return stage_corpus(corpus, readers, staging, pieces)

        plan = Preparation.plan(open_input(data), config, stage_if_large)
        PREPARED.require_free_or_begun(out, plan.summary.key)
        with executor_for(_seconds(plan.statistics.characters), None, converters=workers) as on:
            return plan.prepared(Job(on, work), out)
