from .model import Model as Model
from .novelty import Novelty as Novelty
from .saving import load_model as load_model, save_model as save_model
from .training import enrol as enrol, train_model as train_model
