// The calls of cuDNN that take its handle, and its backend API, which needs a device throughout.
// Only a plain forward convolution of floats in two dimensions computes.
#include "stand_in.h"

#include <cudnn.h>

// Large and empty, so that a real function that is given it refuses it.
int STAND_IN(cudnnCreate)(void **handle) {
  *handle = calloc(1, 1 << 16);
  return 0;
}

ACCEPTED(cudnnDestroy)
ACCEPTED(cudnnSetStream)

RECORDED(cudnnActivationForward)
RECORDED(cudnnBatchNormalizationForwardInference)
RECORDED(cudnnConvolutionBiasActivationForward)
RECORDED(cudnnPoolingForward)
RECORDED(cudnnTransformTensor)

// The axes are batch, channel, row and column. A filter has its output channels for a batch.
struct tensor {
  float *values;
  int64_t sizes[4], strides[4];
};

struct window {
  int64_t padding[2], step[2], dilation[2];
};

static float *at(const struct tensor *tensor, int64_t item, int64_t channel, int64_t row,
                 int64_t column) {
  const int64_t *strides = tensor->strides;
  return tensor->values + item * strides[0] + channel * strides[1] + row * strides[2] +
         column * strides[3];
}

static float convolve_at(const struct tensor *input, const struct tensor *filter,
                         const struct window *window, int item, int channel, int row, int column) {
  // In a grouped convolution, each output channel reads only its own group of input channels.
  int64_t groups = input->sizes[1] / filter->sizes[1];
  int64_t first_channel = channel / (filter->sizes[0] / groups) * filter->sizes[1];
  float sum = 0;
  for (int i = 0; i < filter->sizes[2]; i++) {
    for (int j = 0; j < filter->sizes[3]; j++) {
      int64_t y = row * window->step[0] + i * window->dilation[0] - window->padding[0];
      int64_t x = column * window->step[1] + j * window->dilation[1] - window->padding[1];
      if (y < 0 || y >= input->sizes[2] || x < 0 || x >= input->sizes[3]) continue;
      for (int k = 0; k < filter->sizes[1]; k++) {
        sum += *at(input, item, first_channel + k, y, x) * *at(filter, channel, k, i, j);
      }
    }
  }
  return sum;
}

static void convolve(const struct tensor *input, const struct tensor *filter,
                     const struct window *window, const struct tensor *output) {
  for (int item = 0; item < output->sizes[0]; item++) {
    for (int channel = 0; channel < output->sizes[1]; channel++) {
      for (int row = 0; row < output->sizes[2]; row++) {
        for (int column = 0; column < output->sizes[3]; column++) {
          *at(output, item, channel, row, column) =
              convolve_at(input, filter, window, item, channel, row, column);
        }
      }
    }
  }
}

// The older API. Its descriptors are NVIDIA's real ones, and so is the loading of cuDNN's parts.

static void widen(const int *from, int64_t *to, int count) {
  for (int i = 0; i < count; i++) to[i] = from[i];
}

// Returns whether the tensor is one that can be convolved here.
static bool read_tensor(cudnnTensorDescriptor_t descriptor, struct tensor *tensor) {
  cudnnDataType_t type;
  int rank, sizes[4], strides[4];
  REAL(cudnnGetTensorNdDescriptor)(descriptor, 4, &type, &rank, sizes, strides);
  widen(sizes, tensor->sizes, 4);
  widen(strides, tensor->strides, 4);
  return type == CUDNN_DATA_FLOAT && rank == 4;
}

static void read_filter(cudnnFilterDescriptor_t descriptor, struct tensor *filter) {
  cudnnDataType_t type;
  cudnnTensorFormat_t format;
  int rank, sizes[4];
  REAL(cudnnGetFilterNdDescriptor)(descriptor, 4, &type, &format, &rank, sizes);
  int channels = sizes[1], rows = sizes[2], columns = sizes[3];
  int channels_first[] = {channels * rows * columns, rows * columns, columns, 1};
  int channels_last[] = {channels * rows * columns, 1, columns * channels, channels};
  widen(sizes, filter->sizes, 4);
  widen(format == CUDNN_TENSOR_NHWC ? channels_last : channels_first, filter->strides, 4);
}

static void read_window(cudnnConvolutionDescriptor_t descriptor, struct window *window) {
  cudnnConvolutionMode_t mode;
  cudnnDataType_t type;
  int rank, padding[2], step[2], dilation[2];
  REAL(cudnnGetConvolutionNdDescriptor)
  (descriptor, 2, &rank, padding, step, dilation, &mode, &type);
  widen(padding, window->padding, 2);
  widen(step, window->step, 2);
  widen(dilation, window->dilation, 2);
}

int STAND_IN(cudnnGetConvolutionForwardWorkspaceSize)(void *handle, void *input, void *filter,
                                                      void *convolution, void *output,
                                                      int algorithm, size_t *bytes) {
  *bytes = 0;
  return 0;
}

int STAND_IN(cudnnConvolutionForward)(void *handle, const void *alpha, void *input_descriptor,
                                      float *input_values, void *filter_descriptor,
                                      float *filter_values, void *convolution, int algorithm,
                                      void *workspace, size_t workspace_bytes, const void *beta,
                                      void *output_descriptor, float *output_values) {
  record("call\tcudnnConvolutionForward");
  struct tensor input = {input_values}, filter = {filter_values}, output = {output_values};
  struct window window;
  if (read_tensor(input_descriptor, &input) && read_tensor(output_descriptor, &output)) {
    read_filter(filter_descriptor, &filter);
    read_window(convolution, &window);
    convolve(&input, &filter, &window, &output);
  }
  return 0;
}

// The backend API. A descriptor is a list of attributes, some of which are other descriptors.
// None is ever freed, because one may still be pointed to.

struct attribute {
  cudnnBackendAttributeName_t name;
  int64_t count;
  struct attribute *next;
  char values[];
};

struct descriptor {
  cudnnBackendDescriptorType_t type;
  struct attribute *attributes;
};

static size_t value_bytes(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR:
      return 1;
    case CUDNN_TYPE_BACKEND_DESCRIPTOR:
    case CUDNN_TYPE_DOUBLE:
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_VOID_PTR:
      return 8;
    default:
      return 4;
  }
}

static struct attribute *find(const struct descriptor *owner, cudnnBackendAttributeName_t name) {
  struct attribute *attribute = owner->attributes;
  while (attribute && attribute->name != name) attribute = attribute->next;
  return attribute;
}
#define VALUES(type, owner, name) ((type *)find(owner, CUDNN_ATTR_##name)->values)
#define PART(owner, name) (*VALUES(struct descriptor *, owner, name))

int STAND_IN(cudnnBackendCreateDescriptor)(cudnnBackendDescriptorType_t type,
                                           struct descriptor **descriptor) {
  // The real call needs no device for this type. It makes cuDNN load the part of itself that
  // holds this API, and abort as it would on a card if a file is missing.
  cudnnBackendDescriptor_t real;
  int status = REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &real);
  if (status != CUDNN_STATUS_SUCCESS) return status;
  REAL(cudnnBackendDestroyDescriptor)(real);

  *descriptor = calloc(1, sizeof **descriptor);
  (*descriptor)->type = type;
  return 0;
}

ACCEPTED(cudnnBackendFinalize)
ACCEPTED(cudnnBackendDestroyDescriptor)

int STAND_IN(cudnnBackendSetAttribute)(struct descriptor *owner, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values) {
  struct attribute *attribute = malloc(sizeof *attribute + count * value_bytes(type));
  *attribute = (struct attribute){name, count, owner->attributes};
  memcpy(attribute->values, values, count * value_bytes(type));
  owner->attributes = attribute;
  return 0;
}

static void set_part(struct descriptor *owner, cudnnBackendAttributeName_t name,
                     struct descriptor *part) {
  STAND_IN(cudnnBackendSetAttribute)(owner, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &part);
}

// The heuristic knows one engine, which takes any graph.
static void suggest_engine(const struct descriptor *heuristic, struct descriptor *configuration) {
  struct descriptor *engine = calloc(1, sizeof *engine);
  set_part(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, PART(heuristic, ENGINEHEUR_OPERATION_GRAPH));
  set_part(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, engine);
}

int STAND_IN(cudnnBackendGetAttribute)(struct descriptor *owner, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t *count, void *values) {
  const struct attribute *attribute = find(owner, name);
  int64_t available = 0;
  if (!values) room = 0;
  if (attribute) {
    available = attribute->count;
    for (int64_t i = 0; i < available && i < room; i++) {
      if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        // The caller brings descriptors of its own, to be filled in.
        *((struct descriptor **)values)[i] = *((struct descriptor **)attribute->values)[i];
      } else {
        size_t bytes = value_bytes(type);
        memcpy((char *)values + i * bytes, attribute->values + i * bytes, bytes);
      }
    }
  } else if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    available = 1;
    if (room) suggest_engine(owner, *(struct descriptor **)values);
  } else if (type == CUDNN_TYPE_INT64) {
    // There is one engine. Its index and its workspace are zero.
    available = 1;
    if (room) *(int64_t *)values = name == CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT;
  }
  if (count) *count = available;
  return 0;
}

// Returns whether the tensor is one that can be convolved here. The pack holds its address.
static bool bind_tensor(const struct descriptor *descriptor, const struct descriptor *pack,
                        struct tensor *tensor) {
  if (*VALUES(cudnnDataType_t, descriptor, TENSOR_DATA_TYPE) != CUDNN_DATA_FLOAT ||
      find(descriptor, CUDNN_ATTR_TENSOR_DIMENSIONS)->count != 4) {
    return false;
  }
  memcpy(tensor->sizes, VALUES(int64_t, descriptor, TENSOR_DIMENSIONS), sizeof tensor->sizes);
  memcpy(tensor->strides, VALUES(int64_t, descriptor, TENSOR_STRIDES), sizeof tensor->strides);
  int64_t id = *VALUES(int64_t, descriptor, TENSOR_UNIQUE_ID);
  for (int i = 0; i < find(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)->count; i++) {
    if (VALUES(int64_t, pack, VARIANT_PACK_UNIQUE_IDS)[i] == id) {
      tensor->values = VALUES(float *, pack, VARIANT_PACK_DATA_POINTERS)[i];
      return true;
    }
  }
  return false;
}

int STAND_IN(cudnnBackendExecute)(void *handle, struct descriptor *plan, struct descriptor *pack) {
  record("call\tcudnnBackendExecute");
  struct descriptor *engine = PART(PART(plan, EXECUTION_PLAN_ENGINE_CONFIG), ENGINECFG_ENGINE);
  struct descriptor *graph = PART(engine, ENGINE_OPERATION_GRAPH);
  struct descriptor *operation = PART(graph, OPERATIONGRAPH_OPS);
  struct tensor input, filter, output;
  if (find(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS)->count == 1 &&
      operation->type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR &&
      bind_tensor(PART(operation, OPERATION_CONVOLUTION_FORWARD_X), pack, &input) &&
      bind_tensor(PART(operation, OPERATION_CONVOLUTION_FORWARD_W), pack, &filter) &&
      bind_tensor(PART(operation, OPERATION_CONVOLUTION_FORWARD_Y), pack, &output)) {
    struct descriptor *convolution = PART(operation, OPERATION_CONVOLUTION_FORWARD_CONV_DESC);
    struct window window;
    for (int axis = 0; axis < 2; axis++) {
      window.padding[axis] = VALUES(int64_t, convolution, CONVOLUTION_PRE_PADDINGS)[axis];
      window.step[axis] = VALUES(int64_t, convolution, CONVOLUTION_FILTER_STRIDES)[axis];
      window.dilation[axis] = VALUES(int64_t, convolution, CONVOLUTION_DILATIONS)[axis];
    }
    convolve(&input, &filter, &window, &output);
  }
  return 0;
}
