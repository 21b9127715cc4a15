#include "preload/rules/cudnn_backend.h"

#include <string.h>

#include "preload/state/objects.h"

int cg_backend_kind(const struct cg_object *object)
{
    const struct cg_record *creation = cg_object_setting(object, CG_KEY_CREATION);
    int index = creation ? cg_role_index(creation->function, CG_ROLE_DNN_KIND) : -1;

    return index < 0 ? -1 : (int)creation->args[index];
}

bool cg_backend_is(const struct cg_object *object, cudnnBackendDescriptorType_t kind)
{
    return object && !object->is_partial && cg_backend_kind(object) == (int)kind;
}

const struct cg_capture *cg_backend_values(const struct cg_object *object, uint64_t attribute)
{
    const struct cg_record *setter = cg_object_setting(object, attribute);
    const struct cg_capture *values =
        setter ? cg_record_capture(setter, cg_role_index(setter->function, CG_ROLE_VALUE)) : NULL;

    return values && values->count && !values->is_cut ? values : NULL;
}

int64_t cg_backend_number(const struct cg_object *object, uint64_t attribute, int64_t otherwise)
{
    const struct cg_capture *values = cg_backend_values(object, attribute);
    int64_t number = 0;

    if (!values || values->type->size > sizeof number)
        return otherwise;
    memcpy(&number, values->data, values->type->size);
    return number;
}

int cg_backend_list(const struct cg_object *object, uint64_t attribute, int64_t *values)
{
    const struct cg_capture *list = cg_backend_values(object, attribute);

    if (!list || list->type->kind != CG_TYPE_SIGNED || list->type->size != sizeof *values ||
        list->count > CG_TENSOR_MOST_DIMS)
        return 0;
    memcpy(values, list->data, list->count * sizeof *values);
    return (int)list->count;
}

const struct cg_object *cg_backend_child(const struct cg_object *object, uint64_t attribute)
{
    const struct cg_capture *values = cg_backend_values(object, attribute);

    if (!values || values->type->kind != CG_TYPE_OBJECT)
        return NULL;
    return ((const struct cg_object_ref *)values->data)->object;
}

bool cg_backend_has_new_attribute(const struct cg_object *object)
{
    for (uint16_t i = 0; object && i < object->count; i++) {
        const struct cg_function *setter = object->settings[i].record->function;
        int key = cg_role_index(setter, CG_ROLE_KEY);

        if (key >= 0 && !cg_type_enumerator(&cg_types[setter->params[key].type],
                                            (int64_t)object->settings[i].key))
            return true;
    }
    return false;
}

bool cg_backend_tensor(const struct cg_object *object, struct cg_tensor *tensor)
{
    int rank = cg_backend_list(object, CUDNN_ATTR_TENSOR_DIMENSIONS, tensor->dims);

    tensor->rank = 0;
    tensor->type = (cudnnDataType_t)cg_backend_number(object, CUDNN_ATTR_TENSOR_DATA_TYPE, -1);
    tensor->is_vectorized = cg_backend_number(object, CUDNN_ATTR_TENSOR_VECTOR_COUNT, 1) != 1;
    if (!cg_backend_is(object, CUDNN_BACKEND_TENSOR_DESCRIPTOR) ||
        cg_backend_list(object, CUDNN_ATTR_TENSOR_STRIDES, tensor->strides) != rank)
        return false;
    for (int i = 0; i < rank; i++)
        if (tensor->dims[i] < 1)
            return false;
    tensor->rank = rank;
    return rank > 0;
}
