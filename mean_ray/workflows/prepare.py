"""`prepare`: a corpus split, tokenised and linked, in a folder of the user's."""

from mean_ray.config.settings import Settings, configure
from mean_ray.corpus.prepared import PREPARED, PreparedCorpus
from mean_ray.storage import Location
from mean_ray.systems import Profile
from mean_ray.training.job import Job
from mean_ray.training.preparation import Input, Preparation, characters_in, open_input
from mean_ray.work_folder import work_folder
from mean_ray.workflows.executors import executor_for


def prepare(data: Input, out: Location, settings: Settings, workers: int | None) -> PreparedCorpus:
    work, config = work_folder(out, data), configure(settings)
    plan = Preparation.plan(open_input(data), config)
    PREPARED.require_free_or_begun(out, plan.summary.key)
    seconds = Profile("annotating alone").predicting_seconds(characters_in(plan))
    with executor_for(seconds, None, converters=workers) as executor:
        return plan.prepared(Job(executor, work), out)
